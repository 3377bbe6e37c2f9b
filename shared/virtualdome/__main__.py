"""`python -m virtualdome`."""

from virtualdome.cli import main

if __name__ == "__main__":
    main()

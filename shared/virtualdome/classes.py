"""Class ids. People's classes have the same ids in every dataset; a set's own follow them."""

PEOPLE = ("skin", "face", "hair", "top", "bottom", "shoes")
VOID, SKIN, FACE, HAIR, TOP, BOTTOM, SHOES = range(7)
UNKNOWN = 255


def class_names(scenery: tuple[str, ...]) -> tuple[str, ...]:
    return ("void", *PEOPLE, *scenery)

"""Class ids. People's classes have the same ids in every dataset; a set's own follow them."""

PEOPLE = ("skin", "face", "hair", "top", "bottom", "shoes")
VOID, SKIN, FACE, HAIR, TOP, BOTTOM, SHOES = range(7)
UNKNOWN = 255
UNPARSED = 254  # of a face on a person, whose class none knows. It is traced as a person, and stored as unknown
PERSON = "person"  # the class of a person as an instance
UNLABELLED = "unlabelled"  # the class of whatever no rule labels in a .blend


def class_names(scenery: tuple[str, ...]) -> tuple[str, ...]:
    return ("void", *PEOPLE, *scenery)

"""The names that every body shares: joints, keypoints and parts. Left is the person's own."""

SIDES = ("left", "right")
FINGERS = ("index", "middle", "pinky", "ring", "thumb")


def both(*names: str) -> tuple[str, ...]:
    return tuple(f"{side}_{name}" for name in names for side in SIDES)


# Each joint's parent, in SMPL-H's order. A bone has the name of the joint that it turns about.
_TREE = {
    "pelvis": "",
    **dict.fromkeys((*both("hip"), "spine1"), "pelvis"),
    **dict(zip((*both("knee"), "spine2"), (*both("hip"), "spine1"))),
    **dict(zip((*both("ankle"), "spine3"), (*both("knee"), "spine2"))),
    **dict(zip(both("foot"), both("ankle"))),
    **dict.fromkeys(("neck", *both("collar")), "spine3"),
    "head": "neck",
    **dict(zip(both("shoulder", "elbow", "wrist"), both("collar", "shoulder", "elbow"))),
    **{
        f"{side}_{finger}{n}": f"{side}_{finger}{n - 1}" if n > 1 else f"{side}_wrist"
        for side in SIDES
        for finger in FINGERS
        for n in (1, 2, 3)
    },
}
JOINTS = tuple(_TREE)
PARENTS = tuple(JOINTS.index(parent) if parent else -1 for parent in _TREE.values())

# Keypoints on the skin, and the bone that carries each.
LANDMARKS = {
    **dict.fromkeys(("nose", *both("eye", "ear"), "head_top"), "head"),
    **{f"{side}_{name}": f"{side}_ankle" for name in ("big_toe", "small_toe", "heel") for side in SIDES},
}
# Keypoints halfway between two joints, as OpenPose and the Panoptic Studio define them.
MIDPOINTS = {"neck": both("shoulder"), "pelvis": both("hip")}
LIMB_KEYPOINTS = both("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
# COCO's 17 come first, in COCO's order.
KEYPOINTS = (
    "nose",
    *both("eye", "ear"),
    *LIMB_KEYPOINTS,
    *MIDPOINTS,
    "head_top",
    *both("big_toe", "small_toe", "heel"),
)
# Bones whose direction the keypoints may leave open, so that it is taken from a motion's rotations if it has them.
ORIENTED = ("head", *both("wrist", "ankle"))

# Index = the id in uv.png.
PARTS = ("none", "torso", "head", *both("upper_arm", "forearm", "hand", "thigh", "shin", "foot"))
# The bone at which each part begins. Other bones belong to their parent's part.
PART_OF_BONE = dict(zip(("pelvis", "head", *LIMB_KEYPOINTS), PARTS[1:]))

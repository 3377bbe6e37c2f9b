"""People as Blender's rigged meshes: our avatars, and the artist's own characters."""

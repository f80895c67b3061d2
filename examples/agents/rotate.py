"""A tool of your own."""


def rotate(images, degrees: float, image: int = 0):
    """Turn an image counterclockwise. Images are counted from 0."""
    return images[image].rotate(degrees, expand=True, fillcolor="white")

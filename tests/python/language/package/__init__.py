print("loading", __name__)
__all__ = ["exported"]
exported = 1
hidden = 2

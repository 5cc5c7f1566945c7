"""What is on the shelves, for a sample shop."""


def reserve(shelves, item, count):
    """Set items aside for an order, so that nobody else can buy them."""
    if shelves.get(item, 0) < count:
        raise LookupError(f"not enough {item} in stock")
    shelves[item] -= count


def release(shelves, item, count):
    """Put back the items of an order that was cancelled."""
    shelves[item] = shelves.get(item, 0) + count

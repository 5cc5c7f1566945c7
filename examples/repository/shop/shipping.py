"""What delivery costs, for a sample shop."""

FREE_FROM = 50
PRICE_PER_KILO = 1.5


def postage(order):
    """Large orders travel free, and the rest pay by weight."""
    if order.total >= FREE_FROM:
        return 0
    return round(order.kilos * PRICE_PER_KILO, 2)

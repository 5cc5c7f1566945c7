"""Charging a card, for a sample shop."""

import time

MAX_ATTEMPTS = 4


def charge(gateway, order):
    """Take the order's total from its card."""
    return with_backoff(lambda: gateway.charge(order.card, order.total))


def refund(gateway, order):
    """Give the order's total back."""
    return with_backoff(lambda: gateway.refund(order.card, order.total))


def with_backoff(request):
    """Repeat a request that timed out, waiting twice as long each time."""
    for attempt in range(MAX_ATTEMPTS - 1):
        try:
            return request()
        except TimeoutError:
            time.sleep(2**attempt)
    return request()

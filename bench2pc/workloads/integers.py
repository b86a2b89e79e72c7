"""Whole numbers as a workload's parameters, inputs and outputs."""

from collections.abc import Iterable


def check_range(name: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise ValueError(f"{name} must be from {least:,} to {most:,}")


def to_bits(numbers: Iterable[int], width: int) -> str:
    """Each in two's complement, with its least significant bit first."""
    return "".join(f"{number % (1 << width):0{width}b}"[::-1] for number in numbers)


def to_numbers(bits: str, width: int) -> list[int]:
    return [int(bits[start : start + width][::-1], 2) for start in range(0, len(bits), width)]

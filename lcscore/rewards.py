"""The scale of rewards."""

from typing import Any

from lcscore.errors import InputError

TOP_REWARD = 1000.0
MAX_REWARD = 1e100  # sums and inverses of larger ones would overflow


def checked_reward(reward: Any) -> float:
    try:
        if isinstance(reward, str | bytes) or not abs(float(reward)) <= MAX_REWARD:
            raise ValueError
        return float(reward)
    except (TypeError, ValueError, ArithmeticError):
        raise InputError(
            f"reward={reward}: a reward must be a finite number, within ±{MAX_REWARD:g}"
        ) from None

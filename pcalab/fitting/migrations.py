"""All that is known of older model files."""

from typing import Any

FORMAT = 3


def migrated(meta: dict[str, Any], arrays: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    return meta, arrays

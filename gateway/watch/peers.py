"""Ask another node how it is. Its answer is checked, and its name made harmless."""

import re

import aiohttp

from gateway.health import HealthReport

_TIMEOUT = 5


async def peer_report(url: str) -> HealthReport | None:
    """None if no node answers there."""
    url = url.rstrip("/").removesuffix("/healthz") + "/healthz"
    try:
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(_TIMEOUT)) as web,
            web.get(url, allow_redirects=False) as response,
        ):
            report = HealthReport.model_validate(await response.json())
    except (aiohttp.ClientError, TimeoutError, ValueError):
        return None
    return report.model_copy(update={"node": re.sub(r"[^\w. -]", "", report.node)[:80]})

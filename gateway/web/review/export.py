"""Download the entries that pass the filters, as a workbook.

Writing one keeps Python busy for seconds, so a process of its own does it, at the lowest priority.
"""

import asyncio
import json
import os
import sys
import tempfile
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from aiohttp import web

from gateway.web.access import RefusalError
from gateway.web.review.filters import read_filters
from gateway.web.review.sources import Sources

MOST_EXPORTED = 100_000  # a browser or a proxy would not wait for many more
_WRITER = "gateway.web.review.export_process"
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


async def download(request: web.Request, sources: Sources) -> web.Response:
    wanted = read_filters(request.query).wanted
    if (history := sources.pipeline.history) is None:
        raise RefusalError(404, "the history is off, because PIPELINE_LOG_PATH is empty")
    if sources.export_turn.locked():
        raise RefusalError(429, "another export is being written; try again in a moment")
    async with sources.export_turn:
        with tempfile.TemporaryDirectory(prefix="preclean-export-") as folder:
            workbook = Path(folder, "history.xlsx")
            job = {"history": str(history.workbook), "filter": asdict(wanted)}
            await _write(job | {"limit": MOST_EXPORTED, "output": str(workbook)}, folder)
            content = await sources.work(workbook.read_bytes)
    name = f"preclean-history-{datetime.now(UTC):%Y-%m-%d}.xlsx"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return web.Response(body=content, content_type=_XLSX, headers=headers)


async def _write(job: dict[str, object], scratch: str) -> None:
    # It imports from where we do, and leaves its scratch files where we clear them away.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": scratch}
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", _WRITER, stdin=asyncio.subprocess.PIPE, env=environment
    )
    try:
        await process.communicate(json.dumps(job).encode())
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode:
        raise RefusalError(503, "the workbook could not be written; the log has the cause")

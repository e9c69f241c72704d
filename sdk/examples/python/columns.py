"""A Skep tool on plain grpcio: a worked example of the wire protocol.

docs/writing-plugins.md says how to make the sdk.pb package that it imports.
"""

import csv
import json
import os
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from sdk.pb.message_pb2 import ToolResult
from sdk.pb.tool_pb2 import CallRequest, CallResponse

PROGRESS_ROWS = 100_000


def columns(path: Path, stopped: threading.Event) -> Iterator[CallResponse]:
    """Yield progress for the user, and then the result for the model."""
    with path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
        rows = (row for row in csv.reader(file) if row)
        names = next(rows, [])
        filled, count = [0] * len(names), 0
        for count, row in enumerate(rows, start=1):
            if stopped.is_set():
                return
            if count % PROGRESS_ROWS == 0:
                yield CallResponse(output=f"{count} rows\n")
            for i, value in enumerate(row[: len(names)]):
                filled[i] += bool(value.strip())
    lines = [f"{name}: {n} of {count} rows" for name, n in zip(names, filled, strict=True)]
    yield CallResponse(result=ToolResult(text="\n".join(lines) or "The file is empty."))


def call(requests: Iterator[CallRequest], _: grpc.ServicerContext) -> Iterator[CallResponse]:
    """Serve ToolService.Call. The first request has the call."""
    arguments = json.loads(next(requests).call.arguments)
    stopped = threading.Event()
    threading.Thread(target=watch, args=(requests, stopped), daemon=True).start()
    try:
        yield from columns(Path(arguments["path"]), stopped)
    except (OSError, ValueError, csv.Error) as error:
        yield CallResponse(result=ToolResult(text=str(error), is_error=True))


def watch(requests: Iterator[CallRequest], stopped: threading.Event) -> None:
    """Set stopped once the host closes its side, which is how the user stops a call."""
    try:
        next(requests, None)
    except grpc.RpcError:
        pass  # The call is over.
    finally:
        stopped.set()


def main() -> None:
    """Listen where the host says, and tell it so on stdout."""
    if os.environ.get("SKEP_PLUGIN") != "skep":
        sys.exit("This is a plugin for Skep, which starts it itself.")
    handler = grpc.stream_stream_rpc_method_handler(
        call, CallRequest.FromString, CallResponse.SerializeToString
    )
    service = grpc.method_handlers_generic_handler("skep.v1.ToolService", {"Call": handler})
    server = grpc.server(ThreadPoolExecutor(), [service])
    socket = Path(os.environ["PLUGIN_UNIX_SOCKET_DIR"], "plugin")
    server.add_insecure_port(f"unix:{socket}")
    server.start()
    print(f"1|1|unix|{socket}|grpc", flush=True)
    server.wait_for_termination()


if __name__ == "__main__":
    main()

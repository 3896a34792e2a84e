"""The `polydat` command."""

import signal
import sys

from polydat import _native


def main() -> int:
    """Run the command line, and give the exit status."""
    # Python's handler would hold Ctrl-C back until the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["polydat", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())

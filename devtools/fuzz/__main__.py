"""The command line of the fuzzer."""

from __future__ import annotations

import argparse
import faulthandler
import io
import resource
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from coverage import Coverage

from devtools import fuzz

_MEASURED = ("sql", "analyzer", "plan", "functions")
# DuckDB's own memory limit does not cover a single huge value, such as one from repeat(). This counts address
# space, of which Arrow's allocator reserves a gigabyte at a time without using it.
_MOST_BYTES = 8 << 30


def _options(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m devtools.fuzz", description=fuzz.__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="how long to mutate; 0 only replays the corpus")
    parser.add_argument("--inputs", type=int, default=sys.maxsize, help="stop sooner, after this many in all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--corpus", type=Path, metavar="FILE", help="mutants to replay first, and to add to")
    parser.add_argument("--scripts", default="", metavar="TEXT", help="only the seed scripts with this in their name")
    return parser.parse_args(arguments)


def main(arguments: Sequence[str] | None = None) -> int:
    options = _options(arguments)
    faulthandler.enable()
    resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
    coverage = Coverage(data_file=None, config_file=False, branch=True, include="*/tblprops_dbapi/*")
    coverage.start()
    # Imported only now, so that the lines that run at import count as covered.
    from devtools.fuzz.campaign import Campaign
    from devtools.fuzz.seeds import seed_scripts

    def branches() -> int:
        # The public `get_data` writes all that was traced to SQLite, which takes far longer than a statement does.
        assert coverage._collector is not None
        return sum(map(len, list(coverage._collector.data.values())))

    scripts = {name: script for name, script in seed_scripts().items() if options.scripts in name}
    with tempfile.TemporaryDirectory() as folder:
        campaign = Campaign(scripts, options.seed, branches, options.corpus or Path(folder, "corpus"))
        campaign.replay()
        print(f"Replayed {campaign.outcomes.total():,} inputs, over {branches():,} branches.", flush=True)
        start, cpu_start = time.monotonic(), time.process_time()
        campaign.explore(
            lambda: time.monotonic() - start >= options.seconds or campaign.outcomes.total() >= options.inputs
        )
    print(f"Mutated for {time.monotonic() - start:,.0f} s, with {time.process_time() - cpu_start:,.0f} s of CPU.")
    outcomes = ", ".join(f"{count:,} {outcome}" for outcome, count in campaign.outcomes.most_common())
    print(f"{campaign.outcomes.total():,} inputs in all, over {branches():,} branches: {outcomes}.")
    coverage.stop()
    for package in _MEASURED:
        percent = coverage.report(include=f"*/tblprops_dbapi/{package}/*", file=io.StringIO())
        print(f"{package}: {percent:.1f}% of lines and branches")
    print(f"{len(campaign.faults)} kinds of fault.")
    return int(bool(campaign.faults))


if __name__ == "__main__":
    sys.exit(main())

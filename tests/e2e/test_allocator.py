"""The program has its own allocator, and nobody else gets it."""

import subprocess

from tools.paths import RELEASE, SKEP


def exports(binary):
    return subprocess.check_output(["nm", "--dynamic", "--defined-only", binary], text=True).split()


def test_only_the_program_replaces_malloc():
    assert "malloc" in exports(SKEP)
    (module,) = RELEASE.glob("python/skep/_native*.so")
    for library in (RELEASE / "libskep.so", module):
        assert not {"malloc", "malloc_trim", "_Znwm"} & set(exports(library))
        assert "malloc" not in subprocess.check_output(["ldd", library], text=True).replace(
            "absl_malloc", ""
        )


def test_a_producer_does_not_inherit_the_choice_of_arrows_allocator(skep):
    table = skep.create("(pool STRING)")
    table.run("append", "--run", """echo "{\\"pool\\": \\"$ARROW_DEFAULT_MEMORY_POOL\\"}" """)
    assert table.query("pool") == [("",)]

"""Runs starsift on tests/opencl/mock_driver.c, which explains its orders."""
import os
from unittest import mock

from support import BUILD, OK, StarsiftTest


class MockOpenClTest(StarsiftTest):
    """CUDA sees no card."""

    def setUp(self):
        super().setUp()
        self.write_inputs()
        done = self.starsift("run", "--backend", "opencl", status=None)
        self.skip_without_gpu(done)
        self.assertEqual(done.returncode, OK, done.stderr)
        self.enterContext(mock.patch.dict(os.environ, CUDA_VISIBLE_DEVICES="",
                                          LD_LIBRARY_PATH=str(BUILD / "tests/opencl")))

    def driver(self, devices="Maker/Card", **orders):
        """A context in which the driver has these devices and orders."""
        return mock.patch.dict(os.environ, {f"MOCK_{name.upper()}": value for name, value
                                            in {"devices": devices, **orders}.items()})

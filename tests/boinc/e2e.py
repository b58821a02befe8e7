"""What these tests borrow from the end-to-end ones."""
import importlib
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
support = importlib.import_module("support")
interruption = importlib.import_module("interruption")
campaigns = importlib.import_module("campaigns")
fitting = importlib.import_module("fitting")
results = importlib.import_module("results")
full_gpu = importlib.import_module("full_gpu")
mock_opencl = importlib.import_module("mock_opencl")

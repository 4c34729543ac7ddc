"""A fix as a queued run."""

import io
import zipfile

import onnx

from tests.fixing.models import DETECTOR, ONE_IMAGE, assert_same_outputs
from tests.server.running import refused
from tests.shared_files import ROOT

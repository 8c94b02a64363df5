"""Marks for single cases of a parametrized test."""

from functools import partial

import pytest

thorough = partial(pytest.param, marks=pytest.mark.thorough)

"""Spectra as numbers, for zooming."""

from fastapi import APIRouter

router = APIRouter(tags=["Media"])

"""Uploading a route, and its report."""

from fastapi import APIRouter

router = APIRouter()

"""Export and backup."""

from fastapi import APIRouter

router = APIRouter()

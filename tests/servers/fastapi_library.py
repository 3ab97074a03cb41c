"""A small library on FastAPI. It runs in an environment of its own, which `make servers` installs."""

import os
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import StrEnum
from typing import Annotated
from uuid import UUID, uuid4

from fastapi import APIRouter, Depends, FastAPI, File, Form, HTTPException, Query, Response, UploadFile
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from fastapi_pagination import LimitOffsetPage, Page, add_pagination, paginate
from pydantic import BaseModel, Field, field_validator


class Genre(StrEnum):
    novel = "novel"
    poetry = "poetry"


class BookCreate(BaseModel):
    title: str = Field(min_length=1, max_length=80)
    genre: Genre = Genre.novel
    price: Decimal = Field(gt=0, max_digits=8, decimal_places=2)
    published: date | None = None
    tags: list[str] = []

    @field_validator("title")
    @classmethod
    def not_shouted(cls, title):
        if title.isupper():
            raise ValueError("must not be all capitals")
        return title


class BookUpdate(BaseModel):
    title: str | None = None
    genre: Genre | None = None
    price: Decimal | None = None
    published: date | None = None


class Book(BookCreate):
    id: UUID
    created_at: datetime


def authorize(credentials: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]):
    if credentials.credentials != os.environ["LIBRARY_TOKEN"]:
        raise HTTPException(401, "Unknown token")


router = APIRouter(dependencies=[Depends(authorize)])
books: dict[UUID, Book] = {}
files: dict[str, bytes] = {}


@router.post("/books/", status_code=201)
def create_book(book: BookCreate) -> Book:
    created = Book(id=uuid4(), created_at=datetime.now(UTC), **book.model_dump())
    books[created.id] = created
    return created


@router.get("/books/")
def list_books(
    genre: Genre | None = None,
    published_after: date | None = None,
    tag: Annotated[list[str] | None, Query()] = None,
) -> Page[Book]:
    found = [book for book in books.values() if genre in (None, book.genre) and {*(tag or ())} <= {*book.tags}]
    if published_after:
        found = [book for book in found if book.published and book.published > published_after]
    return paginate(found)


@router.get("/catalogue/")
def read_catalogue() -> LimitOffsetPage[Book]:
    return paginate(list(books.values()))


@router.get("/titles/")
def read_titles(skip: int = 0, limit: Annotated[int, Query(le=100)] = 3) -> list[str]:
    return [book.title for book in books.values()][skip : skip + limit]


@router.get("/books/{book_id}")
def read_book(book_id: UUID) -> Book:
    if book_id not in books:
        raise HTTPException(404, "No such book")
    return books[book_id]


@router.patch("/books/{book_id}")
def update_book(book_id: UUID, changes: BookUpdate) -> Book:
    books[book_id] = read_book(book_id).model_copy(update=changes.model_dump(exclude_unset=True))
    return books[book_id]


@router.delete("/books/{book_id}", status_code=204)
def delete_book(book_id: UUID) -> None:
    del books[read_book(book_id).id]


@router.post("/files/", status_code=201)
def upload_files(uploads: list[UploadFile], folder: Annotated[str, Form()]) -> list[str]:
    stored = {f"{folder}/{upload.filename}": upload.file.read() for upload in uploads}
    files.update(stored)
    return list(stored)


@router.put("/books/{book_id}/cover")
def upload_cover(book_id: UUID, cover: UploadFile, back: Annotated[UploadFile | None, File()] = None) -> list[str]:
    return upload_files([cover, back] if back else [cover], f"covers/{read_book(book_id).id}")


@router.get("/files/{file_path:path}")
def download_file(file_path: str):
    if file_path not in files:
        raise HTTPException(404, "No such file")
    return Response(files[file_path], media_type="application/octet-stream")


app = FastAPI(title="Library")
app.include_router(router)
add_pagination(app)

"""What can go wrong with a request, in terms that a page, the API and the terminal can all show."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

Model = TypeVar("Model", bound=BaseModel)


class RequestError(Exception):
    status = 400


class UnauthorizedError(RequestError):
    status = 401


class ForbiddenError(RequestError):
    status = 403


class NotFoundError(RequestError):
    status = 404


class ConflictError(RequestError):
    status = 409


class TooLargeError(RequestError):
    status = 413


class UnreadableError(RequestError):
    """A file gives no result that can be trusted."""

    status = 422


class TooManyError(RequestError):
    status = 429


class FieldError(RequestError):
    status = 422

    def __init__(self, field: str, message: str) -> None:
        super().__init__(f"{field}: {message}")
        self.field, self.message = field, message

    def within(self, parent: str) -> "FieldError":
        return FieldError(f"{parent}.{self.field}", self.message)


def parse(model: type[Model], fields: Mapping[str, object]) -> Model:
    """Raises the first mistake."""
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise field_errors(error.errors())[0] from None


def field_errors(pydantic_errors: Iterable[Mapping[str, Any]]) -> list[FieldError]:
    return [_field_error(error) for error in pydantic_errors]


def _field_error(error: Mapping[str, Any]) -> FieldError:
    if error["type"] == "json_invalid":
        return FieldError("body", f"This is not JSON: {error['ctx']['error']}.")
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"])
    message = error["msg"].removeprefix("Value error, ").removesuffix(".")
    return FieldError(path.removeprefix("."), f"{message}.")

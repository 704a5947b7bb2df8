"""Where a build's batches run."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from tonewright.schemas.base import Amount, PositiveCount, Strict, error_at

StageName = Literal["write", "speak"]
_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[0-9a-fA-F:]+\]):(?P<port>\d{1,5})")


class Engine(Strict):
    """The spec's `engine`: this machine, or a Dask cluster."""

    kind: Literal["local", "dask"] = "local"
    address: str | None = None
    resources: dict[StageName, dict[str, Annotated[Amount, Field(gt=0)]]] = {}  # what one batch needs of its worker
    timeout: Annotated[Amount, Field(gt=0, le=86400)] = 60.0  # for the scheduler, or a worker that can take a batch
    # By default, as many as the work keeps busy. A dataset does not store it, as it depends on the machine.
    processes: Annotated[PositiveCount, Field(le=256)] | None = Field(None, exclude=True)

    @field_validator("address")
    @classmethod
    def _scheduler_address(cls, address: str | None) -> str | None:
        if address is not None and not ((parts := _ADDRESS.fullmatch(address)) and 0 < int(parts["port"]) < 65536):
            raise ValueError("must be a scheduler's address, such as tcp://head:8786")
        return address

    @model_validator(mode="after")
    def _suits_the_kind(self) -> Self:
        if self.kind == "dask" and self.address is None:
            raise error_at("address", "`kind: dask` needs the address of a running scheduler, such as tcp://head:8786")
        if self.kind == "local" and (self.address or self.resources):
            raise error_at("address" if self.address else "resources", "is only for `kind: dask`")
        if self.kind == "dask" and self.processes:
            raise error_at("processes", "is only for `kind: local`; start more Dask workers instead")
        return self

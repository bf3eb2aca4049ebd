"""Every GPU and CPU with its figures and its health, and the health that one run showed."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sqlalchemy import Select, or_, select
from sqlalchemy.orm import Session

from app.analysis.health.standings import ModelNorms, Standing, model_norms
from app.analysis.health.verdicts import Health, judge, unknown
from app.fleet import histories
from app.fleet.schemas import Device
from app.fleet.tables import CheckupRow, DeviceRow
from app.machines.operations import all_machines
from app.machines.schemas import Machine
from app.machines.tables import MachineRow
from app.runs.files import ACTIVE
from app.runs.tables import RunRow

_NO_VERDICT_FOR_A_CPU = "Only GPUs get a verdict, since a CPU’s rates move too much between runs."

_Known = list[tuple[DeviceRow, Standing]]


def of_fleet(session: Session) -> list[Device]:
    """The GPUs of machines in service, the CPU where there is no GPU, and the references' GPUs."""
    known = _load(session, _in_service())
    norms = _norms(known)
    keys = {row.key for row, _ in known}
    by_machine: dict[int | None, _Known] = {}
    for row, standing in known:
        by_machine.setdefault(row.machine_id, []).append((row, standing))
    references = (_device(*each, None, norms) for each in by_machine.get(None, []))
    devices = [device for device in references if device.side == "gpu"]
    for machine in all_machines(session):
        own = _of_machine(Machine.of(machine), by_machine.get(machine.id, []), norms, keys)
        own = [device for device in own if not _was_taken_out(device)]
        has_gpu = any(device.side == "gpu" for device in own)
        devices += [d for d in own if not (has_gpu and (d.side, d.method) == ("cpu", "breakeven"))]
    return devices


def of_machine(session: Session, machine: MachineRow) -> list[Device]:
    own = _load(session, select(DeviceRow).filter_by(machine_id=machine.id))
    keys = set(session.scalars(select(DeviceRow.key)))
    return _of_machine(Machine.of(machine), own, _norms([*own, *_peers(session, own)]), keys)


def health_at(session: Session, run: RunRow) -> Health:
    """As that run showed it, against the runs before it and the fleet of today."""
    if run.status in ACTIVE:
        return unknown("The run has not ended.")
    if not run.gpu_name:
        return unknown(_NO_VERDICT_FOR_A_CPU)
    if run.digest_version != histories.DIGEST_VERSION:
        return unknown("The run is still being worked out. Ask again in a moment.")
    checkup = session.get(CheckupRow, (run.number, "gpu"))
    history = histories.of_device(session, checkup.device_key) if checkup else []
    run_ids = [entry.checkup.run_id for entry in history]
    if not checkup or run.id not in run_ids:
        return unknown("Only the peaks of a suite, or of the question “machine”, give a verdict.")
    standing = histories.standing_after(history[: run_ids.index(run.id) + 1])
    own = [(session.get_one(DeviceRow, checkup.device_key), standing)]
    health = judge(standing, _norms([*own, *_peers(session, own)]))
    is_anothers = standing.latest.run_id != run.id and health.verdict == "healthy"
    return unknown("The run stopped early.") if is_anothers else health


def _in_service() -> Select[DeviceRow]:
    is_in_service = or_(MachineRow.id.is_(None), MachineRow.state != "retired")
    return select(DeviceRow).outerjoin(MachineRow).where(is_in_service)


def _load(session: Session, statement: Select[DeviceRow]) -> _Known:
    rows = session.scalars(statement.where(DeviceRow.digest_version == histories.DIGEST_VERSION))
    return [(row, Standing.model_validate(row.standing)) for row in rows]


def _peers(session: Session, own: _Known) -> _Known:
    models = {each.latest.model for _, each in own if each.latest.processor.side == "gpu"}
    others = DeviceRow.model.in_(models), DeviceRow.key.not_in([row.key for row, _ in own])
    return _load(session, _in_service().where(*others))


def _norms(known: _Known) -> ModelNorms:
    gpus = [(row.source, each.latest) for row, each in known if each.latest.processor.side == "gpu"]
    own = [checkup for source, checkup in gpus if source != "reference"]
    return model_norms(own, [checkup for source, checkup in gpus if source == "reference"])


def _of_machine(machine: Machine, known: _Known, norms: ModelNorms, keys: set[str]) -> list[Device]:
    """The keys are those of the whole fleet."""
    devices = [_device(row, standing, machine, norms) for row, standing in known]
    # With no worker to say otherwise, a GPU that was measured elsewhere since has moved there.
    devices += (
        d for d in _unmeasured(machine, devices) if machine.has_worker or d.uuid not in keys
    )
    # Under a scheduler, each job sees its own GPU as number 0.
    uses = Counter(device.index for device in devices if device.uuid)
    for device in devices:
        device.shares_index = uses[device.index] > 1
    return sorted(devices, key=lambda d: (d.side == "cpu", d.method != "breakeven", d.index or 0))


def _device(
    row: DeviceRow, standing: Standing, machine: Machine | None, norms: ModelNorms
) -> Device:
    latest, processor = standing.latest, standing.latest.processor
    device = Device(
        **dict(processor),
        key=row.key,
        machine=row.machine,
        tags=machine.tags if machine else [],
        presence=machine.presence if machine else "reference",
        health=unknown(_NO_VERDICT_FOR_A_CPU)
        if processor.side == "cpu"
        else judge(standing, norms),
        figures=standing.figures,
        crossover=latest.crossover,
        run_id=latest.run_id,
        measured_at=latest.measured_at,
    )
    if any(cause.kind == "link" for cause in latest.causes):
        device.narrowed_link = latest.setup["Link"].removeprefix("PCIe ")
    listed = [gpu.uuid for gpu in machine.gpus] if machine else []
    if row.source == "measured" and processor.uuid and processor.uuid not in listed:
        device.presence = "missing"
        device.health = _health_of_the_missing(standing)
    return device


def _health_of_the_missing(standing: Standing) -> Health:
    """It has no later run, so accepting its last one says that it is meant to be gone."""
    last = standing.latest
    if standing.accepted and standing.accepted.run_id == last.run_id:
        return unknown("It was taken out.").model_copy(update={"normal_since": last.run_id})
    sentence = "Unhealthy. Its machine’s worker no longer finds it. If that was meant, accept it."
    return Health(
        verdict="unhealthy", sentence=sentence, run_id=last.run_id, can_be_accepted=last.is_whole
    )


def _was_taken_out(device: Device) -> bool:
    return device.presence == "missing" and device.health.verdict != "unhealthy"


def _unmeasured(machine: Machine, measured: Sequence[Device]) -> Iterator[Device]:
    def blank(health: Health, **processor: object) -> Device:
        place = {"machine": machine.name, "tags": machine.tags, "presence": machine.presence}
        return Device.model_validate({"health": health, **place, **processor})

    no_figures = unknown("No suite has been run on it. The quick one takes half a minute.")
    seen = {device.uuid for device in measured}
    for gpu in machine.gpus:
        if gpu.uuid not in seen:
            yield blank(no_figures, side="gpu", name=gpu.name, index=gpu.index, uuid=gpu.uuid)
    if machine.gpu_is_broken:
        sentence = f"Unhealthy. The GPU here cannot be used. {machine.no_gpu_reason}"
        yield blank(Health(verdict="unhealthy", sentence=sentence), side="gpu", name="Unusable GPU")
    if machine.cpu and not any((d.side, d.method) == ("cpu", "breakeven") for d in measured):
        yield blank(unknown(_NO_VERDICT_FOR_A_CPU), side="cpu", name=machine.cpu.name)

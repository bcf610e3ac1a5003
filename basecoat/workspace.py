"""The public Python API: a table of jobs, each imported when it is first used."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from basecoat import jobs
from basecoat.jobs.checkout import Checkout

Job = TypeVar("Job", bound=Callable[..., Any])


class _Unloaded:
    """Holds a job's place in the class until it is first used, and then puts the function there."""

    def __init__(self, load: Callable[[], Any]) -> None:
        self.load = load

    def __get__(self, instance: object, owner: type) -> Any:
        function = self.load()
        setattr(Workspace, function.__name__, function)
        return function.__get__(instance, owner)


def _job(load: Callable[[], Job]) -> Job:
    return cast("Job", _Unloaded(load))


class Workspace(Checkout):
    """The memory of one git working tree. Each method returns what the command of its name prints with `--json`."""

    session_start = _job(lambda: jobs.counting.session_start)
    session_end = _job(lambda: jobs.counting.session_end)
    compile = _job(lambda: jobs.compiling.compile)
    compile_staged = _job(lambda: jobs.committing.compile_staged)
    demote = _job(lambda: jobs.moving.demote)
    promote = _job(lambda: jobs.moving.promote)
    feedback = _job(lambda: jobs.rating.feedback)
    remember = _job(lambda: jobs.remembering.remember)
    remember_many = _job(lambda: jobs.remembering.remember_many)
    edit = _job(lambda: jobs.remembering.edit)
    pin = _job(lambda: jobs.remembering.pin)
    unpin = _job(lambda: jobs.remembering.unpin)
    forget = _job(lambda: jobs.forgetting.forget)
    session_forget = _job(lambda: jobs.erasing.session_forget)
    learn = _job(lambda: jobs.learning.learn)
    learn_from = _job(lambda: jobs.learning.learn_from)
    learn_with_claude = _job(lambda: jobs.learning.learn_with_claude)
    review = _job(lambda: jobs.reviewing.review)
    reject = _job(lambda: jobs.reviewing.reject)
    accept = _job(lambda: jobs.accepting.accept)
    consolidate = _job(lambda: jobs.merging.consolidate)
    merge = _job(lambda: jobs.merging.merge)
    show = _job(lambda: jobs.showing.show)
    memories = _job(lambda: jobs.listing.memories)
    history = _job(lambda: jobs.showing.history)
    status = _job(lambda: jobs.overview.status)
    init = _job(lambda: jobs.initialising.init)
    install = _job(lambda: jobs.installing.install)
    uninstall = _job(lambda: jobs.installing.uninstall)
    lookup = _job(lambda: jobs.searching.lookup)
    recall = _job(lambda: jobs.searching.recall)
    index = _job(lambda: jobs.indexing.index)
    context = _job(lambda: jobs.previewing.context)
    pulse = _job(lambda: jobs.previewing.pulse)
    org_connect = _job(lambda: jobs.syncing.org_connect)
    sync = _job(lambda: jobs.syncing.sync)
    share = _job(lambda: jobs.sharing.share)
    record = _job(lambda: jobs.recording.record)
    drain = _job(lambda: jobs.recording.drain)
    session_import = _job(lambda: jobs.recording.session_import)
    session_list = _job(lambda: jobs.past_sessions.session_list)
    session_export = _job(lambda: jobs.past_sessions.session_export)
    session_sql = _job(lambda: jobs.past_sessions.session_sql)
    report = _job(lambda: jobs.reporting.report)
    check = _job(lambda: jobs.checking.check)
    match = _job(lambda: jobs.matching.match)
    guard = _job(lambda: jobs.guarding.guard)
    context_diff = _job(lambda: jobs.briefing.context_diff)
    adopt = _job(lambda: jobs.adopting.adopt)
    add_cues = _job(lambda: jobs.adopting.add_cues)
    eject = _job(lambda: jobs.ejecting.eject)
    doctor = _job(lambda: jobs.diagnosing.doctor)

    # These serve basecoat's own interfaces, and may change.
    count = _job(lambda: jobs.counting.count)
    guard_commit = _job(lambda: jobs.guarding.guard_commit)
    interview_questions = _job(lambda: jobs.interviewing.interview_questions)
    interview = _job(lambda: jobs.interviewing.interview)
    memory_rows = _job(lambda: jobs.listing.memory_rows)
    skipped = _job(lambda: jobs.listing.skipped)
    survey = _job(lambda: jobs.surveying.survey)
    add_agents = _job(lambda: jobs.initialising.add_agents)
    add_adopt_skill = _job(lambda: jobs.adopting.add_adopt_skill)
    add_learn_skill = _job(lambda: jobs.learning.add_learn_skill)
    hosts_found = _job(lambda: jobs.installing.hosts_found)
    hosts_installed = _job(lambda: jobs.installing.hosts_installed)
    maintain = _job(lambda: jobs.upkeep.maintain)
    sync_before_push = _job(lambda: jobs.syncing.sync_before_push)
    org_status = _job(lambda: jobs.syncing.org_status)
    session_pin = _job(lambda: jobs.past_sessions.session_pin)
    session_prune = _job(lambda: jobs.past_sessions.session_prune)
    report_text = _job(lambda: jobs.reporting.report_text)
    agent_get = _job(lambda: jobs.agent_requests.agent_get)
    agent_item = _job(lambda: jobs.agent_requests.agent_item)
    agent_remember = _job(lambda: jobs.agent_requests.agent_remember)
    agent_change = _job(lambda: jobs.agent_requests.agent_change)
    agent_request = _job(lambda: jobs.agent_requests.agent_request)

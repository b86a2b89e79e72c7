"""Whole runs through a real SLURM. `make test-slurm` runs them below `one_node.py`."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BIN, ROOT, command
from projects import Project, wait_for

# What a site would add. This SLURM keeps no accounts, so only squeue knows how a job ended.
SITE = "slurm-status-command: squeue\nslurm-init-seconds-before-status-checks: 6\nseconds-between-status-checks: 6\n"


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    project.config |= {"name": "my run $(x) é", "networks": ["lan"]}
    project.results = project.results.with_name(project.config["name"])
    return project


def site(project, more=""):
    (folder := project.folder.parent / "site").mkdir(exist_ok=True)
    (folder / "config.yaml").write_text(SITE + more)
    return f"--profile={folder}"


def jobs(after=0):
    """What SLURM says of each job, by its id."""
    lines = subprocess.check_output(["scontrol", "--oneliner", "show", "jobs"], text=True).splitlines()
    found = [dict(re.findall(r"([\w/]+)=(\S*)", line)) for line in lines if line.startswith("JobId=")]
    return {int(job["JobId"]): job for job in found if int(job["JobId"]) > after}


def check_jobs(after):
    """Timed jobs had the node to themselves, with all its cores."""
    by_rule = {job["Comment"].split("_")[1]: job for job in jobs(after).values()}
    assert {rule: job["OverSubscribe"] for rule, job in by_rule.items()} == {
        "circuit": "OK",
        "calibrate": "NO",
        "measure": "NO",
        "report": "OK",
    }
    # 5 minutes, and 2 trials of 2 backends at 600 s and 2 s.
    assert by_rule["measure"]["TimeLimit"] == "00:46:00"


def settled(project):
    last = {(each["backend"], each["repetition"]): each["status"] for each in project.records()}
    assert set(last.values()) <= {"ok", "disturbed"}
    return len(last)


def test_a_run_measures_on_the_node_resumes_and_refuses_an_unlike_node(project):
    earlier = max(jobs(), default=0)
    project.run("--profile=slurm", site(project))
    check_jobs(earlier)
    first, cores = project.records(), int(subprocess.check_output(["sinfo", "--noheader", "--format=%c"]))
    assert settled(project) == 4
    assert {(each["node"], each["link"]["node"], each["cores"]) for each in first} == {("node1", "node1", cores)}
    assert set(project.trials()["node"]) == {"node1"}

    one_core = "set-resources: {measure: {cpus_per_task: 1}}\n"
    done = project.run("--profile=slurm", site(project, one_core), status=2, repetitions=3)
    assert f"node1 is unlike node1, where this run began: cores is 1, not {cores}" in done.stderr
    assert project.records() == first
    # A profile that replaces the shipped one's resources still gets the node.
    assert jobs()[max(jobs())]["OverSubscribe"] == "NO"

    project.run("--profile=slurm", site(project), repetitions=3)
    assert settled(project) == 6 and project.records()[: len(first)] == first


def test_plain_snakemake_does_the_same(project):
    earlier = max(jobs(), default=0)
    options = [
        "--profile=profiles/slurm",
        site(project),
        "--directory",
        project.folder,
        "--configfile",
        project.write(),
    ]
    done = command("snakemake", *options, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    check_jobs(earlier)
    assert settled(project) == 4 and set(project.trials()["node"]) == {"node1"}


def test_a_job_whose_submitter_was_killed_gives_way_to_the_next_run(project):
    arguments = ["run", project.write(repetitions=10_000), "--directory", project.folder, "--profile=slurm"]
    with subprocess.Popen([BIN / "bench2pc", *arguments, site(project)], stderr=sys.stderr) as submitter:
        try:
            wait_for(project.records)
        finally:
            submitter.kill()
    orphan = max(jobs())
    assert jobs()[orphan]["JobState"] == "RUNNING"
    project.run("--profile=slurm", site(project), repetitions=2)
    assert jobs()[orphan]["JobState"] == "FAILED"
    attempts = [(each["backend"], each["repetition"], each["attempt"]) for each in project.records()]
    assert len(attempts) == len(set(attempts)) and set(project.trials()["repetition"]) == {0, 1}
    assert not list(Path(project.results, "work/submissions").iterdir())

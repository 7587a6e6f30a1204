"""The Celery application that both sides of the doorbell use."""

from celery import Celery

from fewlabels_core.settings import Settings

RUN_JOB = "fewlabels.run_job"


def make_celery(settings: Settings) -> Celery:
    root = settings.data_dir.resolve() / "broker"
    messages, moving, control = root / "messages", root / "moving", root / "control"
    for folder in (messages, moving, control):
        folder.mkdir(parents=True, exist_ok=True)
    app = Celery("fewlabels", set_as_current=False)
    app.conf.update(
        # Unlike `broker_url`, these are not overridden by a CELERY_BROKER_URL meant for another program.
        broker_read_url="localhost",
        broker_write_url="localhost",
        broker_transport="fewlabels_core.jobs.transport:Transport",
        broker_transport_options={
            "data_folder_in": str(messages),
            "data_folder_out": str(messages),
            "processed_folder": str(moving),
            "control_folder": str(control),
            "polling_interval": 0.05,
        },
        accept_content=["json"],
        task_ignore_result=True,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        # A solo worker takes one message at a time anyway; a limit would make it wait for its own late acks.
        worker_prefetch_multiplier=0,
    )
    return app

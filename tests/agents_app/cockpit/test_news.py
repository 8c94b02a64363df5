"""What a page hands to the browser's notifications."""

import re
from datetime import timedelta

from django.utils import timezone

from agents_app.desk.decisions import open_decision, withdraw
from agents_app.desk.notices import dismiss, post_notice
from agents_app.models import Decision, Job, Notice, Run
from tests.steps import finish, order, start


def news(owner):
    page = owner.get("/status/", headers={"HX-Request": "true"}).text
    return re.findall(r'<data .* data-url="(.*)" title="(.*)">(.*)</data>', page)


def test_decisions_trouble_and_finished_orders_are_news_until_dealt_with(owner, anna):
    done = finish(start(order('Say "<b>hi</b>"', to=anna)))
    failed = finish(start(order("Fail", to=anna)), Run.Outcome.FAILED, "It broke.")
    asked = open_decision("question", agent=anna, job=done, title="When?", checksum="0")
    post_notice(anna, done, "No trouble")
    finish(start(Job.objects.create(agent=anna, origin="handoff", text="Not an order")))

    assert news(owner) == [
        (done.get_absolute_url(), "Anna has finished", "Say &quot;&lt;b&gt;hi&lt;/b&gt;&quot;"),
        (failed.get_absolute_url(), "Anna&#x27;s job has stopped", "It broke."),
        (asked.get_absolute_url(), "Anna asks", "When?"),
    ]
    withdraw(Decision.objects.all())
    dismiss(Notice.objects.all())
    Job.objects.update(finished_at=timezone.now() - timedelta(minutes=61))
    assert news(owner) == []

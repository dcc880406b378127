<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="cdptest" tests="{{ record.summary.total + record.run.gaps.len() }}" failures="{{ failures }}" errors="{{ errors }}" time="{{ self::seconds(record.run.duration_ms) }}">
  <testsuite name="cdptest" tests="{{ record.summary.total + record.run.gaps.len() }}" failures="{{ failures }}" errors="{{ errors }}" skipped="{{ record.summary.skipped }}" time="{{ self::seconds(record.run.duration_ms) }}" timestamp="{{ record.run.started_at.strftime("%Y-%m-%dT%H:%M:%S") }}">
{%- for (entry, case) in cases %}
    <testcase name="{{ entry.name }}" classname="{{ self::class_name(entry) }}" time="{{ self::seconds(entry.duration_ms) }}"{% if let Some(file) = case.file %} file="{{ file }}"{% endif %}>
{%- let message = case::message(entry).unwrap_or_default() %}
{%- match entry.status %}
{%- when Status::Passed %}
{%- when Status::Flaky %}
      <{% if record.run.fail_on_flaky %}failure{% else %}flakyFailure{% endif %} type="flaky" message="{{ message }}"/>
{%- when Status::Skipped %}
      <skipped message="{{ message }}"/>
{%- when Status::Failed %}
      <failure type="failed" message="{{ message }}">{{ case.details }}</failure>
{%- else %}
      <error type="{{ entry.status }}" message="{{ message }}">{{ case.details }}</error>
{%- endmatch %}
{%- if !case.attachments.is_empty() %}
      {#- A reader attaches any file that this element names, so no text of the page goes here. #}
      <system-out>{% for path in case.attachments %}[[ATTACHMENT|{{ path }}]]
{% endfor %}</system-out>
{%- endif %}
    </testcase>
{%- endfor %}
{%- for gap in record.run.gaps %}
    <testcase name="{{ gap }}" classname="cdptest.merge"><error type="incomplete" message="{{ gap }}"/></testcase>
{%- endfor %}
  </testsuite>
</testsuites>

{# HTML content is escaped twice: once as text in HTML, and once as HTML in XML. #}
<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>{{ urn("feed") }}</id>
  <title>recrawl digest</title>
  <subtitle>{{ told.health }} {{ told.totals | join(" ") }}</subtitle>
  <updated>{{ digest.until.isoformat() }}</updated>
  <author><name>recrawl</name></author>
{% if not told.ok %}
  <entry>
    <id>{{ urn("problem %s %s" % (digest.until.date(), digest.alarms)) }}</id>
    <title>{{ told.health }}</title>
    <updated>{{ digest.until.isoformat() }}</updated>
    <category term="health"/>
    <content type="text">{{ told.health }}</content>
  </entry>
{% endif %}
{% set sorts = {"hit": ("watch", "Watch"), "removed": ("removed", "Removed"),
  "headline": ("headlines", "Headline"), "edit": ("edits", "Edit"), "details": ("details", "Details"),
  "new": ("new", "New"), "live": ("live", "Live"), "listing": ("listings", "Listing")} %}
{% macro content(entry, note) -%}
<p>{{ note.label }}{% if note.link %} · <a href="{{ note.link | link }}">open</a> · <a href="{{ entry.link | link }}">history</a>{% endif %}</p>
  {%- for excerpt in note.excerpts %}<blockquote dir="auto">{{ excerpt | diff }}</blockquote>{% endfor %}
  {%- for text in note.quote %}<blockquote dir="auto">{{ text }}</blockquote>{% endfor %}
  {%- if note.more %}<p>{{ note.more }}</p>{% endif %}
{%- endmacro %}
{% for section in told.sections if section.key != "cosmetic" %}{% for group in section.groups %}
{% for entry in group.entries %}{% for note in entry.notes %}
  {% set category, name = sorts.get(note.sort, ("other", "Event")) %}
  <entry>
    <id>{{ urn(note.key) }}</id>
    <title>{{ "Figure" if "figure" in note.tags and note.sort in ("edit", "listing") else name }}: {{ entry.title }}</title>
  {% if entry.url | link %}
    <link href="{{ entry.url | link }}"/>
  {% endif %}
  {% if note.link %}
    <link rel="related" href="{{ note.link | link }}"/>
  {% endif %}
    <updated>{{ note.at.isoformat() }}</updated>
    <author><name>{{ entry.site }}</name></author>
  {% for term in ([category] + note.tags | list) | unique %}
    <category term="{{ term }}"/>
  {% endfor %}
    <content type="html">{{ content(entry, note) | forceescape }}</content>
  </entry>
{% endfor %}{% endfor %}
{% endfor %}{% endfor %}
{% for section in told.sections if section.key == "cosmetic" %}{% for day in by_day(section) %}
  {% set latest = day[0][1] %}
  <entry>
    <id>{{ urn(latest.key) }}</id>
    <title>Cosmetic: {{ day[0][0].title }}{{ ", and %d more" % (day | length - 1) if day[1:] }}</title>
    <updated>{{ latest.at.isoformat() }}</updated>
    <category term="cosmetic"/>
    <content type="html">{% filter forceescape %}{% for entry, note in day %}<h3 dir="auto">{{ entry.title }}</h3>{{ content(entry, note) }}{% endfor %}{% endfilter %}</content>
  </entry>
{% endfor %}{% endfor %}
{% for spot in told.blind_spots if spot.site %}
  <entry>
    <id>{{ urn("blind %s %s" % (digest.until.date(), spot.site)) }}</id>
    <title>Blind spot: {{ spot.site }}</title>
    <updated>{{ digest.until.isoformat() }}</updated>
    <category term="blind"/>
    <content type="text">{{ spot.messages | join("; ") }}</content>
  </entry>
{% endfor %}
</feed>

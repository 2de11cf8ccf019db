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
{% set kinds = {"watch": "Watch", "removed": "Removed", "headlines": "Headline", "edits": "Edit",
  "details": "Details", "new": "New", "live": "Live", "listings": "Listing", "other": "Event"} %}
{% for section in told.sections %}{% for group in section.groups %}
{% for entry in group.entries %}{% for note in entry.notes %}
  <entry>
    <id>{{ urn(note.key) }}</id>
    <title>{{ "Figure" if note.figure else kinds[section.key] }}: {{ entry.title }}</title>
  {% if entry.url | link %}
    <link href="{{ entry.url | link }}"/>
  {% endif %}
    <updated>{{ note.at.isoformat() }}</updated>
    <author><name>{{ entry.site }}</name></author>
    <category term="{{ section.key }}"/>
    <content type="html">{% filter forceescape %}<p>{{ note.label }}</p>
    {%- for excerpt in note.excerpts %}<blockquote dir="auto">{{ excerpt | diff }}</blockquote>{% endfor %}
    {%- for text in note.quote %}<blockquote dir="auto">{{ text }}</blockquote>{% endfor %}
    {%- if note.more %}<p>{{ note.more }}</p>{% endif %}{% endfilter %}</content>
  </entry>
{% endfor %}{% endfor %}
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

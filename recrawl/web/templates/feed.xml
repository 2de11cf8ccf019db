{# HTML content is escaped twice: once as text in HTML, and once as HTML in XML. #}
{% set alarms = health.problems | selectattr("serious") | list if health else [] %}
<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>{{ urn("filter %s" % chosen) }}</id>
  <title>recrawl: {{ chosen.pairs | map("join", " ") | join(", ") or "changes" }}</title>
  <link href="{{ whole_url('/') }}?{{ chosen }}"/>
  <updated>{{ (found.cards[0].detected_at if found.cards and not alarms else now).isoformat() }}</updated>
  <author><name>recrawl</name></author>
{% for alarm in alarms %}
  <entry>
    <id>{{ urn("problem %s %s %s" % (now.date(), alarm.kind, alarm.site)) }}</id>
    <title>Changes may be going unseen: {{ alarm.message }}</title>
    <link href="{{ whole_url('/sites') }}"/>
    <updated>{{ now.isoformat() }}</updated>
    <category term="health"/>
  </entry>
{% endfor %}
{% for card in found.cards %}
  <entry>
    <id>{{ urn("event %d" % card.seq) }}</id>
    <title>{{ ("headline" if card.headline else card.kind) | capitalize }}: {{ card.title or card.url }}</title>
    <link href="{{ whole_url('/changes/%d' % card.seq) }}"/>
  {% if card.url | link %}
    <link rel="related" href="{{ card.url | link }}"/>
  {% endif %}
    <updated>{{ card.detected_at.isoformat() }}</updated>
    <author><name>{{ card.site }}</name></author>
  {% for term in ((card.kind,) + card.tags) | unique %}
    <category term="{{ term }}"/>
  {% endfor %}
    <content type="html">{% filter forceescape %}
    {%- if card.headline %}<h3 dir="auto">{{ card.headline | diff }}</h3>{% endif %}
    {%- if card.detail %}<p dir="auto">{{ card.detail }}</p>{% endif %}
    {%- for each in card.sentences %}<blockquote dir="auto">{{ each.pieces | shortened(1000) | diff }}</blockquote>{% endfor %}
    {%- endfilter %}</content>
  </entry>
{% endfor %}
</feed>

-- Format 2 of state.sqlite. The outbox stays as it is: its rows migrate with the history.

UPDATE pages SET page = json_set(page, '$.reason_code', 'gone')
WHERE substr(json_extract(page, '$.reason'), 1, 8) IN ('HTTP 404', 'HTTP 410');

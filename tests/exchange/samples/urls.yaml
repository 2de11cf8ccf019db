name: Café prices
url: https://example.com/prices
tags: [shop]
timeout: 10
headers:
  Accept-Language: de
  X-Session: hunter2
  User-Agent: Mozilla/5.0
filter:
  - element-by-id: main
  - css:
      selector: table.prices
      exclude: .advert
  - html2text
  - grepi: (?i)last updated
  - shellpipe: touch ran-a-command
---
name: Disk space
command: touch ran-a-command
---
url: https://reader:hunter2@example.org/private
filter: element-by-class:story,html2text,strip
---
name: App
navigate: https://example.net/app
---
name: Old
url: https://example.net/old
enabled: false

mail:
  address: li@example.com
  password: example-app-password
  imap: imaps://imap.example.com
  smtp: smtps://smtp.example.com

- id: secure-exec-check
  name: secure-exec check
  description: Find syntax errors, and imports, URLs, paths and programs that the policy would refuse
  entry: secure-exec check
  language: python
  files: \.([cm]?[jt]s|[jt]sx)$
  exclude: (^|/)node_modules/|\.d\.[cm]?ts$
  require_serial: true

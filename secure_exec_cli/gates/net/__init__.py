"""HTTP requests, which the host makes for the snippet. The snippet never has a socket.

`messages.py` says what may be sent, `exchange.py` takes one request through the gate hop by hop,
`sockets.py` reaches the outside, and `connection.py` speaks HTTP, with `response.py` for the framing.
`secrets.py` puts secrets in, and `redaction.py` takes them out of what comes back.
"""

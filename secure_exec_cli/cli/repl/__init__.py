"""`secure-exec repl`: a session, a line editor, and the loop between them."""

import json
import os
import sys

print(json.dumps([json.load(sys.stdin), os.environ["RELEASED_NAME"], os.environ["ROLE"]]))

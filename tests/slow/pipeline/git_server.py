# SPDX-License-Identifier: GPL-2.0-or-later
"""Serves the repositories in a directory on the loopback, to those who know its file `token`.

Writes its port to the file `port`. While the file `race` exists, holds a push until a second one
arrives, so that both start from the same commit.
"""
import base64
import http.server
import os
import pathlib
import subprocess
import sys
import threading

root = pathlib.Path(sys.argv[1])
both_pushing = threading.Barrier(2, action=(root / "race").unlink)


class Handler(http.server.BaseHTTPRequestHandler):
    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        password = base64.b64decode(self.headers.get("Authorization", "")[6:]).partition(b":")[2]
        if password != (root / "token").read_bytes().strip():
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()
            return
        path, _, query = self.path.partition("?")
        if path.endswith("/git-receive-pack") and (root / "race").exists():
            both_pushing.wait(timeout=120)
        answer = subprocess.run(
            ["git", "http-backend"], input=body, stdout=subprocess.PIPE, check=False,
            env={"PATH": os.environ["PATH"], "GIT_PROJECT_ROOT": root, "GIT_HTTP_EXPORT_ALL": "1",
                 "REMOTE_USER": "ci", "REQUEST_METHOD": self.command, "PATH_INFO": path,
                 "QUERY_STRING": query, "CONTENT_TYPE": self.headers.get("Content-Type", ""),
                 "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", "")})
        self.send_response(200)
        self.flush_headers()
        self.wfile.write(answer.stdout)

    do_GET = do_POST = serve


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
(root / "port").write_text(str(server.server_port))
server.serve_forever()

id: reset-after-idle
category: diagnose
prompt: |
  Our worker hits this a few times a night and never in the busy daytime. Running the job again always works. The billing service is behind a load balancer that another team runs, and its own logs show no such request. What is going on, and what should I do?

  ```python
  from http.client import HTTPConnection

  conn = HTTPConnection("billing.internal", timeout=10)

  def charge(body):
      conn.request("POST", "/charges", body)
      return conn.getresponse().read()
  ```

  ```text
  Traceback (most recent call last):
    File "worker.py", line 7, in charge
      return conn.getresponse().read()
    ...
  ConnectionResetError: [Errno 104] Connection reset by peer
  ```
reference: |
  Most likely the load balancer drops the kept-alive connection while it is idle; compare its idle timeout with the gaps before the failures. Open a connection for each charge. Retry the POST only with an idempotency key, or a customer may be charged twice.

  ```python
  from contextlib import closing
  from http.client import HTTPConnection

  def charge(body):
      conn = HTTPConnection("billing.internal", timeout=10)
      with closing(conn):
          conn.request("POST", "/charges", body)
          return conn.getresponse().read()
  ```
checks:
  by_eye:
    - "links the reset to reusing an idle connection"
    - "warns that retrying the POST can charge twice"

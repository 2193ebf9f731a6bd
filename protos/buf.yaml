version: v2
lint:
  use:
    - STANDARD
  except:
    # Google's AIPs return the resource itself, and every stage streams the same events.
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_RESPONSE_STANDARD_NAME
breaking:
  use:
    - FILE

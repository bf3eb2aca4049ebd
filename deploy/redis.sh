#!/bin/sh
# Starts Redis 7 or later with Breakeven's two users. Any options go to redis-server.
set -eu

# These passwords go into URLs, where other characters would change the meaning.
check() {
  case $2 in
    "" | *[!A-Za-z0-9._~-]*)
      echo "$1 must be letters, digits or ._~-. Make one with: openssl rand -hex 24" >&2
      exit 1
      ;;
  esac
}
check REDIS_WEB_PASSWORD "${REDIS_WEB_PASSWORD:-}"
check REDIS_WORKER_PASSWORD "${REDIS_WORKER_PASSWORD:-}"

if [ "$REDIS_WEB_PASSWORD" = "$REDIS_WORKER_PASSWORD" ]; then
  echo "REDIS_WEB_PASSWORD must differ from REDIS_WORKER_PASSWORD, which every worker learns." >&2
  exit 1
fi

connect="+ping +multi +exec"
declare_a_queue="(+sadd ~_kombu.binding*)"

# On standard input, since other users can read a process's arguments.
exec redis-server - "$@" <<CONFIG
user default off resetpass
user web on >$REDIS_WEB_PASSWORD $connect $declare_a_queue (+lpush +llen ~machine.*)
user worker on >$REDIS_WORKER_PASSWORD $connect $declare_a_queue (+brpop +llen ~machine.*)

# A message only says "look at your queue", so none is worth keeping.
save ""
maxmemory 64mb
maxmemory-policy allkeys-lru
CONFIG

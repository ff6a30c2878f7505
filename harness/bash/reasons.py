"""Why a command mustn't run unattended, and the well-known commands to which each reason applies."""

from functools import cache
from itertools import product

SERVER = "it starts a server or a watcher, which never ends"
PERSON = "it needs a person at the keyboard"
SYSTEM = "it installs or changes something on this system"
OUTSIDE = "it writes outside the project"
HISTORY = "it changes the repository or its remote"
LIVE = "it acts on a live system"
DESTROYS = "it deletes or ends something"

# A command is listed by its first words. `a b|c` stands for `a b` and `a c`.
_LISTED = {
    SERVER: """uvicorn, gunicorn, hypercorn, daphne, http.server, http-server, serve, live-server, nodemon,
        watch, watchexec, entr, air, ptw, jupyter lab|notebook, streamlit run, flask run, fastapi run,
        vite preview, rails s, ng s, next start, expo start, docker-compose up|start, docker compose up|start,
        ngrok, redis-server, mongod, nginx, celery, flutter run, cypress open, tilt up, docker compose watch,
        puma, rackup, unicorn, sidekiq, guard, foreman|overmind|honcho|pm2 start, supervisord, rq worker,
        tensorboard, locust, adb logcat, sleep infinity, vitest watch|dev, tauri dev, cargo tauri dev,
        mvn|mvnw spring-boot:run|jetty:run|liberty:run, sbt run,
        react-native start|run-ios|run-android,
        artisan horizon|queue:work|queue:listen|schedule:work, console messenger:consume,
        symfony server:start""",
    PERSON: """vi, vim, nvim, nano, emacs, less, more, man, top, htop, tmux, screen, open, xdg-open, code,
        ssh, ipython, irb, iex, gdb, lldb, pdb, fzf, passwd, claude, codex, opencode, gemini, aider, pi,
        rails c|console, playwright codegen|show-report, manage.py shell|dbshell|createsuperuser,
        artisan tinker, psysh, pry, ghci, dlv debug|attach""",
    SYSTEM: """sudo, doas, su, apt, apt-get, dnf, yum, pacman, apk, snap, brew, port, choco, winget,
        systemctl, service, launchctl, crontab, mount, umount, chown, useradd, iptables, defaults write,
        rustup, nvm, pip install|uninstall, pipx, conda install|create|remove, gem install|uninstall,
        cargo install|add, go install, uv tool install, uv add|remove, make|just install|uninstall,
        npm|pnpm|yarn|bun link|add|remove|uninstall|global, playwright install, pre-commit install,
        dotnet tool|workload install, composer global, gradle|gradlew installDebug|installRelease,
        vagrant up|halt|destroy, minikube|colima start|stop|delete, kind create|delete""",
    HISTORY: """git add|am|apply|checkout|cherry-pick|clean|commit|merge|mv|pull|push|rebase|reset|restore,
        git revert|rm|stash|switch|bisect|filter-branch|gc|update-ref|clone, git worktree add|remove|prune,
        git remote add|remove|set-url, npm version, git lfs|subtree push, jj git push,
        jj commit|new|squash""",
    LIVE: """gh, glab, kubectl, oc, aws, gcloud, gsutil, az, fly, flyctl, heroku, vercel, netlify, railway,
        firebase, scp, sftp, ansible, ansible-playbook, pulumi, eksctl, doctl, twine upload, cdk destroy,
        terraform|tofu|terragrunt apply|destroy|import|plan|state|taint,
        helm install|upgrade|uninstall|rollback, docker|gem push,
        supabase db|start|stop|link, prisma db|studio|migrate, drizzle-kit push|studio,
        wrangler tail|d1|kv|r2|secret, nuget push, dotnet nuget push|delete, pod trunk, semantic-release,
        release-it, goreleaser release, fastlane release|beta|deliver|pilot, mkdocs gh-deploy""",
    DESTROYS: """mkfs, shred, truncate, pkill, killall, reboot, shutdown, halt, dropdb, manage.py flush,
        docker rm|rmi|kill|stop|restart, docker system|volume|image|container|network prune|rm,
        docker compose down|stop|restart|rm, docker-compose down|stop|restart|rm, alembic downgrade,
        flyway clean""",
}


def listed_reason(start: list[str]) -> str | None:
    """The reason for a command that begins with these words."""
    return next(filter(None, (_table().get(tuple(start[:size])) for size in (1, 2, 3))), None)


@cache
def _table() -> dict[tuple[str, ...], str]:
    return {
        start: reason
        for reason, listing in _LISTED.items()
        for entry in listing.split(",")
        for start in product(*(word.split("|") for word in entry.split()))
    }

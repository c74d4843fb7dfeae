"""`sayso doctor`: why a bot is silent. It works beside a running bot, and posts nothing."""

from collections.abc import AsyncGenerator, Awaitable, Callable

from ...adapters.adapter import Finding
from ...config.addresses import platform_of
from ...config.errors import describe
from ...config.schema.settings import Settings
from ..observability.health import Check, Health


async def examine(settings: Settings, health: Callable[[], Awaitable[Health]]) -> Health:
    checks: list[Check] = []
    named = dict.fromkeys(filter(None, [settings.staff.channel, settings.approvals.channel, *settings.channels]))

    async def collect(platform: str, findings: AsyncGenerator[Finding]) -> None:
        try:
            async for name, is_well, detail in findings:
                checks.append(Check(f"{platform} {name.removeprefix(f'{platform}:')}", is_well, detail))
        except Exception as error:
            checks.append(Check(platform, False, describe(error)))

    if slack := settings.adapters.slack:
        from ...adapters.slack.doctor import examine as examine_slack

        await collect("slack", examine_slack(slack, [place for place in named if platform_of(place) == "slack"]))
    if discord := settings.adapters.discord:
        from ...adapters.discord.doctor import examine as examine_discord

        await collect(
            "discord", examine_discord(discord, [place for place in named if platform_of(place) == "discord"])
        )
    if not (slack or discord):
        checks.append(Check("adapters", True, "none set, so it talks only in the terminal"))
    return Health([*checks, *(await health()).checks])

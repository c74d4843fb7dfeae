"""Looks up names and user groups, which Slack's events leave out."""

import asyncio
import logging
from collections.abc import Collection
from typing import Any

from cachetools import TTLCache

from ...config.errors import describe
from ...memory.messages import User
from ..adapter import TryLater
from .api import Api

PROFILE_SECONDS = 3600
# How long someone who was removed from a group still counts as its member. An approval always asks afresh.
GROUP_SECONDS = 30
FRESH_TRIES = 3
GROUP_PREFIX = "slack:group:"

log = logging.getLogger(__name__)


class People:
    """Looks up Slack profiles and the members of user groups, and caches both."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._profiles = TTLCache[str, dict[str, Any]](10_000, PROFILE_SECONDS)
        self._members = TTLCache[str, list[str]](1000, GROUP_SECONDS)

    async def identify(self, user: User, groups: Collection[str], is_fresh: bool) -> User:
        """The person with their name, email, and those of `groups` that they are in.

        With `is_fresh`, the cache of groups is not used.
        """
        slack_id = user.id.removeprefix("slack:")
        roles: list[str] = []
        for group in groups:
            if group.startswith(GROUP_PREFIX) and slack_id in await self._members_of(group, is_fresh):
                roles.append(group)
        profile = await self._profile(slack_id)
        name = profile.get("real_name") or profile.get("display_name") or profile.get("name") or user.name
        return User(id=user.id, name=name, roles=tuple(roles), email=profile.get("email"))

    async def _profile(self, slack_id: str) -> dict[str, Any]:
        profile = self._profiles.get(slack_id)
        if profile is None:
            try:
                found = (await self._api.call("users_info", user=slack_id))["user"]
                profile = self._profiles[slack_id] = found | found.get("profile", {})
            except Exception as error:
                log.warning("Cannot look up the name of %s: %s", slack_id, describe(error))
        return profile or {}

    async def _members_of(self, group: str, is_fresh: bool) -> list[str]:
        """The ids of a group's members. It is empty if Slack cannot say, so that a failed check grants nothing."""
        if is_fresh:
            self._members.pop(group, None)
        members = self._members.get(group)
        if members is None:
            tries = FRESH_TRIES if is_fresh else 1
            try:
                members = self._members[group] = await self._list(group, tries)
            except Exception as error:
                log.warning("Cannot list the members of %s: %s", group, describe(error))
        return members or []

    async def _list(self, group: str, tries: int) -> list[str]:
        """Fetch a group's members. It waits out a rate limit, for at most `tries` calls in all."""
        try:
            response = await self._api.call("usergroups_users_list", usergroup=group.removeprefix(GROUP_PREFIX))
            return response["users"]
        except TryLater as error:
            if tries == 1:
                raise
            await asyncio.sleep(error.seconds)
        return await self._list(group, tries - 1)

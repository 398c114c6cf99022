//! Redis URLs as Nitro's users write them.

use std::str::FromStr;

use redis::{ConnectionAddr, ConnectionInfo, IntoConnectionInfo, RedisConnectionInfo};
use reqwest::Url;

const SENTINEL_SCHEME: &str = "redis+sentinel://";

/// It never quotes the URL, which may hold a password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0}: write redis://[USER:PASSWORD@]HOST:PORT[/DB], rediss://... or redis+sentinel://HOST:PORT,HOST:PORT/MASTER[/DB], \
     and percent-encode any / ? # or @ in a password"
)]
pub struct UrlError(&'static str);

#[derive(Clone, Debug)]
pub enum RedisAddress {
    Server(ConnectionInfo),
    Sentinel(SentinelGroup),
}

#[derive(Clone, Debug)]
pub struct SentinelGroup {
    /// As in Nitro, the login before the `@` is for these alone.
    pub sentinels: Vec<ConnectionInfo>,
    pub master: String,
    /// The database, and the query's `username` and `password`.
    pub login: RedisConnectionInfo,
}

impl FromStr for RedisAddress {
    type Err = UrlError;

    fn from_str(url: &str) -> Result<Self, UrlError> {
        match url.split_at_checked(SENTINEL_SCHEME.len()) {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case(SENTINEL_SCHEME) => group(rest).map(Self::Sentinel),
            _ => server(url).map(Self::Server),
        }
    }
}

fn server(text: &str) -> Result<ConnectionInfo, UrlError> {
    let url = redis::parse_redis_url(text).ok_or(UrlError("this is not a Redis URL"))?;
    let server = url.clone().into_connection_info().map_err(|_| UrlError("the host or the database is not valid"))?;
    if let ConnectionAddr::TcpTls { insecure: true, .. } = server.addr() {
        return Err(UrlError("certificates are always checked, so name your authority in SSL_CERT_FILE"));
    }
    let login = with_query(server.redis_settings().clone(), &url)?;
    Ok(server.set_redis_settings(login))
}

fn group(rest: &str) -> Result<SentinelGroup, UrlError> {
    let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    let (user, hosts) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
    let sentinels = hosts.split(',').map(|host| server(&format!("redis://{user}{}", host.trim())));
    let sentinels = sentinels.collect::<Result<_, _>>()?;

    let url = Url::parse(&format!("redis://sentinels{path}")).map_err(|_| UrlError("the path is not valid"))?;
    let (master, database) = match url.path().split('/').filter(|part| !part.is_empty()).collect::<Vec<_>>()[..] {
        [master] => (master, 0),
        [master, number] => (master, database(number)?),
        _ => return Err(UrlError("the path must be the master's name, and optionally a database")),
    };
    let login = with_query(RedisConnectionInfo::default().set_db(database), &url)?;
    Ok(SentinelGroup { sentinels, master: master.to_owned(), login })
}

/// Other parameters tune go-redis's pool and timeouts, and mean nothing here.
fn with_query(login: RedisConnectionInfo, url: &Url) -> Result<RedisConnectionInfo, UrlError> {
    url.query_pairs().try_fold(login, |login, (name, value)| match &*name {
        "db" => Ok(login.set_db(database(&value)?)),
        "username" => Ok(login.set_username(value)),
        "password" => Ok(login.set_password(value)),
        _ => Ok(login),
    })
}

fn database(number: &str) -> Result<i64, UrlError> {
    number.parse::<u32>().map(i64::from).map_err(|_| UrlError("the database is not a number"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn reads_a_server_with_its_login() {
        let Ok(RedisAddress::Server(server)) = "rediss://me:p%40ss@[::1]:7000/1?db=3&dial_timeout=3".parse() else {
            panic!("not a server")
        };
        let login = server.redis_settings();
        assert!(matches!(server.addr(), ConnectionAddr::TcpTls { host, port: 7000, .. } if host == "::1"));
        assert_eq!((login.username(), login.password(), login.db()), (Some("me"), Some("p@ss"), 3));
    }

    #[test]
    fn reads_nitros_sentinel_form() {
        let url = "redis+sentinel://me:watch@a.test:26379,b.test:26380/main/2?read_timeout=6s&password=data";
        let Ok(RedisAddress::Sentinel(group)) = url.parse() else { panic!("not a group") };
        let hosts: Vec<_> = group.sentinels.iter().map(|sentinel| sentinel.addr().to_string()).collect();
        assert_eq!(hosts, ["a.test:26379", "b.test:26380"]);
        assert_eq!(group.sentinels[1].redis_settings().password(), Some("watch"));
        assert_eq!((group.master.as_str(), group.login.db(), group.login.password()), ("main", 2, Some("data")));
    }

    #[test]
    fn refuses_bad_urls_without_quoting_them() {
        for url in [
            "hunter2",
            "http://:hunter2@a.test",
            "redis://:hunter2@a.test/x",
            "redis://:hunter2/x@a.test",
            "rediss://:hunter2@a.test#insecure",
            "redis+sentinel://:hunter2@a.test:1",
            "redis+sentinel://:hunter2@a.test:1,/main",
        ] {
            assert!(!url.parse::<RedisAddress>().unwrap_err().to_string().contains("hunter2"), "{url}");
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_text_is_read_or_refused(near in "redis(s|\\+sentinel)?://[a1é:@,/?=&%#\\[\\] ]{0,20}", any: String) {
            for text in [near, any] {
                if let Ok(RedisAddress::Sentinel(group)) = text.parse() {
                    prop_assert!(!group.sentinels.is_empty() && !group.master.is_empty());
                }
            }
        }
    }
}

//! One entry of `DEBUGINFOD_URLS`, reached as libcurl would reach it for elfutils.

use std::fs::File;
use std::io::Read;
use std::time::Duration;
use std::{env, fmt};

use percent_encoding::percent_decode_str;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy, ProxyProtocol};

use super::{FetchFailure, setting};
use crate::base::limits;

pub struct Server {
    scheme: String,
    /// The user and password, with their `@`.
    credentials: String,
    /// The host and the path, without a final `/buildid`.
    place: String,
    /// It follows `ima:enforcing`, which demands a signature that we cannot verify.
    needs_signature: bool,
}

impl Server {
    pub fn listed_in(urls: &str) -> Vec<Self> {
        let (mut servers, mut needs_signature) = (Vec::new(), false);
        for word in urls.split_whitespace() {
            match word.strip_prefix("ima:") {
                Some(policy) => needs_signature = policy == "enforcing",
                None => servers.push(Self { needs_signature, ..Self::parse(word) }),
            }
        }
        servers
    }

    fn parse(url: &str) -> Self {
        let (scheme, rest) = url.split_once("://").unwrap_or(("http", url));
        // A password may hold a slash that should have been escaped, and it is no less secret for that.
        let at = rest.rfind('@').filter(|_| !rest.starts_with('/'));
        let (credentials, place) = rest.split_at(at.map_or(0, |at| at + 1));
        let place = place.trim_end_matches('/').trim_end_matches("/buildid");
        Self {
            scheme: scheme.to_lowercase(),
            credentials: credentials.to_owned(),
            place: place.to_owned(),
            needs_signature: false,
        }
    }

    /// An error of the HTTP client may quote the URL.
    pub fn without_password(&self, text: &str) -> String {
        if self.credentials.is_empty() { text.to_owned() } else { text.replace(&self.credentials, "") }
    }

    /// The contents at a path, and their length if it is known, or else 0.
    pub fn open(&self, path: &str) -> Result<(Box<dyn Read>, u64), FetchFailure> {
        let Self { scheme, credentials, place, needs_signature } = self;
        if *needs_signature {
            return Err("ima:enforcing is not supported".into());
        }
        if scheme == "file" {
            let folder = percent_decode_str(place.strip_prefix("localhost").unwrap_or(place)).decode_utf8_lossy();
            let file = File::open(format!("{folder}/{path}"))?;
            let length = file.metadata()?.len();
            return Ok((Box::new(file), length));
        }

        let (agent, headers) = (self.agent()?, further_headers()?);
        let mut retries = setting("DEBUGINFOD_RETRY_LIMIT", 2).unwrap_or(0);
        loop {
            let request = agent.get(format!("{scheme}://{credentials}{place}/{path}"));
            match headers.iter().fold(request, |request, (name, value)| request.header(name, value)).call() {
                Err(ureq::Error::StatusCode(500..) | ureq::Error::Io(_)) if retries > 0 => retries -= 1,
                response => {
                    let body = response?.into_body();
                    let length = body.content_length().unwrap_or(0);
                    return Ok((Box::new(body.into_reader()), length));
                }
            }
        }
    }

    fn agent(&self) -> Result<Agent, FetchFailure> {
        // It fails only where a provider is installed already, which serves as well.
        #[allow(deprecated, reason = "debug files are public, so post-quantum secrecy is not worth a C library")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let certificates = rustls_native_certs::load_native_certs().certs;
        let roots = RootCerts::from(certificates.iter().map(|der| Certificate::from_der(der).to_owned()));

        let patience = setting("DEBUGINFOD_TIMEOUT", 90).map(Duration::from_secs);
        let config = Agent::config_builder()
            .user_agent(concat!("vtinspect/", env!("CARGO_PKG_VERSION")))
            .tls_config(TlsConfig::builder().root_certs(roots).build())
            .proxy(self.proxy()?)
            .timeout_resolve(patience)
            .timeout_connect(patience)
            .timeout_recv_response(patience)
            .timeout_per_read(patience)
            .timeout_global(setting("DEBUGINFOD_MAXTIME", limits::DOWNLOAD_SECONDS).map(Duration::from_secs));
        Ok(config.build().new_agent())
    }

    /// The client's own choice ignores the scheme, but it does know `NO_PROXY`.
    fn proxy(&self) -> Result<Option<Proxy>, FetchFailure> {
        // Like libcurl, this leaves out `HTTP_PROXY`, which a web server may set from a request.
        let own: &[_] = if self.scheme == "https" { &["https_proxy", "HTTPS_PROXY"] } else { &["http_proxy"] };
        let is_set = |name: &&str| Some((name.to_string(), env::var(name).ok().filter(|url| !url.is_empty())?));
        let Some((name, url)) = own.iter().chain(&["all_proxy", "ALL_PROXY"]).find_map(is_set) else { return Ok(None) };

        let address = self.to_string().parse()?;
        if Proxy::try_from_env().is_some_and(|any| any.is_no_proxy(&address)) {
            return Ok(None);
        }
        let proxy = Proxy::new(&url).map_err(|_| format!("{name} is not the URL of a proxy"))?;
        match proxy.protocol() {
            ProxyProtocol::Http | ProxyProtocol::Https => Ok(Some(proxy)),
            _ => Err(format!("{name} names a SOCKS proxy, which is not supported: name an HTTP proxy there").into()),
        }
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}", self.scheme, self.place)
    }
}

fn further_headers() -> Result<Vec<(String, String)>, FetchFailure> {
    let Some(path) = env::var_os("DEBUGINFOD_HEADERS_FILE").filter(|path| !path.is_empty()) else {
        return Ok(Vec::new());
    };
    let text =
        std::fs::read_to_string(path).map_err(|cause| format!("DEBUGINFOD_HEADERS_FILE cannot be read: {cause}"))?;
    let headers = text.trim_start_matches('\u{feff}').lines().filter_map(|line| line.split_once(':'));
    Ok(headers.map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned())).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_shown_with_its_scheme_and_without_its_password() {
        let servers = Server::listed_in("localhost:8002/ ima:enforcing HTTPS://me:s/e@cret@host/buildid/ file:///a@b");
        let shown: Vec<_> = servers.iter().map(|server| (server.to_string(), server.needs_signature)).collect();
        assert_eq!(
            shown,
            [("http://localhost:8002".into(), false), ("https://host".into(), true), ("file:///a@b".into(), true)]
        );
    }
}

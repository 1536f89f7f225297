<?php
// Prints src/wikicast/corpus/readers/wiki_languages.json from the installed MediaWiki:
//
//   services/mediawiki-up.sh start DIR
//   MW_CONFIG_FILE=DIR/LocalSettings.php php services/mediawiki-languages.php
require '/usr/share/mediawiki/maintenance/Maintenance.php';

class LanguageFacts extends Maintenance {
    public function execute() {
        $rows = [];
        foreach ( glob( MW_INSTALL_PATH . '/languages/messages/Messages*.php' ) as $file ) {
            $code = strtolower( strtr( substr( basename( $file, '.php' ), 8 ), '_', '-' ) );
            $language = MediaWiki\MediaWikiServices::getInstance()->getLanguageFactory()->getLanguage( $code );
            $aliases = array_keys( $language->getNamespaceAliases(), NS_CATEGORY );
            $names = str_replace( '_', ' ', [ $language->getNsText( NS_CATEGORY ), ...$aliases ] );
            // A dump gives the language's BCP 47 code.
            $rows[strtolower( $language->getHtmlCode() )] ??= json_encode( array_filter( [
                'category' => array_values( array_unique( $names ) ),
                'hidden' => array_values(
                    array_diff( array_slice( $language->getMagicWords()['hiddencat'], 1 ), [ '__HIDDENCAT__' ] )
                ),
                'dotted_i' => $language->ucfirst( 'i' ) === 'İ',
            ] ), JSON_UNESCAPED_UNICODE );
        }
        $lines = array_map( fn ( $code, $row ) => "\"$code\": $row", array_keys( $rows ), $rows );
        $credit = 'From MediaWiki ' . MW_VERSION . ' (GPL-2.0-or-later) and its translators at translatewiki.net';
        echo "{\"credit\": \"$credit\", \"languages\": {\n" . implode( ",\n", $lines ) . "\n}}\n";
    }
}
$maintClass = LanguageFacts::class;
require RUN_MAINTENANCE_IF_MAIN;
